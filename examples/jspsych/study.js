// Fauxface deals the images and stores the ratings; jsPsych shows them.

const query = new URLSearchParams(location.search);
// In a page of your own, write the server's address here, so that no link can change it.
const server = query.get("server");
const slug = query.get("study");
const headers = { "Content-Type": "application/json", "Idempotency-Key": crypto.randomUUID() };

// Every call is safe to repeat, so repeat it until the server answers.
async function call(method, path, body) {
  for (;;) {
    const options = { method, headers, body: body && JSON.stringify(body) };
    const reply = await fetch(`${server}/v1/${path}`, options).catch(() => null);
    if (reply?.ok) return reply.json();
    if (reply?.status < 500) throw new Error((await reply.json()).detail);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

// jsPsych takes HTML, and a study's texts are plain.
function html(...texts) {
  const paragraph = (text) => Object.assign(document.createElement("p"), { textContent: text });
  return texts
    .filter(Boolean)
    .map((text) => paragraph(text).outerHTML)
    .join("");
}

async function agrees(question, yes, no) {
  const jsPsych = initJsPsych();
  await jsPsych.run([
    { type: jsPsychHtmlButtonResponse, stimulus: question, choices: [html(yes), html(no)] },
  ]);
  return jsPsych.data.get().values()[0].response === 0;
}

async function run() {
  const protocol = await call("GET", `studies/${slug}/protocol`);
  const language = protocol.languages[0];
  const words = protocol.texts[language];
  const data = Object.keys(words)
    .filter((key) => key.startsWith("data_"))
    .map((key) => words[key]);
  const briefing = html(
    words.purpose,
    words.voluntary,
    ...data,
    words.rights,
    protocol.contact,
    words.consent,
  );
  if (!(await agrees(briefing, words.start, words.decline))) return html(words.nothing_stored);

  const me = await call("POST", `studies/${slug}/participants`, { consent: true, language });
  headers.Authorization = `Bearer ${me.token}`;
  const { scale, exposure_ms } = me.protocol.task;
  const texts = me.protocol.texts[language];
  const saves = [];
  await initJsPsych().run([
    { type: jsPsychPreload, images: me.trials.map((trial) => trial.image_url) },
    ...me.trials.map((trial) => ({
      type: jsPsychImageSliderResponse,
      stimulus: trial.image_url,
      stimulus_duration: exposure_ms || null,
      render_on_canvas: false,
      prompt: html(texts.statement),
      labels: [html(texts[`label_${scale.min}`]), html(texts[`label_${scale.max}`])],
      ...scale,
      slider_start: Math.round((scale.min + scale.max) / 2),
      // jsPsych cannot otherwise tell an untouched slider from a chosen middle.
      require_movement: true,
      on_finish: ({ response, rt }) =>
        saves.push(
          call("PUT", `participant/trials/${trial.index}`, { rating: response, response_ms: rt }),
        ),
    })),
  ]);
  await Promise.all(saves);

  const consent = await agrees(html(texts.final_consent), texts.consent_yes, texts.consent_no);
  const receipt = await call("POST", "participant/finish", { consent });
  const withdrawal = consent && `${texts.withdrawal_code}: ${receipt.withdrawal_code}`;
  return html(texts.debrief, `${texts.completion_code}: ${receipt.completion_code}`, withdrawal);
}

document.body.innerHTML = await run().catch((error) => html(error.message));
