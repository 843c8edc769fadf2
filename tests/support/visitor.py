"""A simulated participant on the participant's page, by mouse, touch or keyboard."""

SLIDER = ".slider:not([inert]) input"
THUMB = 32


class Visitor:
    def __init__(self, page, by="mouse"):
        self.page, self.by = page, by

    def at(self, screen):
        self.page.wait_for_selector(f"[data-screen={screen}]")
        return self

    def use(self, selector, key="Enter"):
        target = self.page.locator(selector)
        if self.by == "mouse":
            return target.click()
        if self.by == "touch":
            # Two taps in one place, one straight after the other, would be a double tap.
            self.page.wait_for_timeout(350)
            return target.tap()
        target.wait_for()
        for _ in range(40):
            if target.evaluate("element => element === document.activeElement"):
                return self.page.keyboard.press(key)
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {selector}")

    def press(self, name):
        self.use(f"button[name={name}]")
        return self

    def consent(self):
        self.use("[name=consent]", "Space")
        return self.press("start")

    def begin(self):
        """Consent, and pass over everything up to the first trial."""
        self.consent().at("heading_questions").press("continue")
        return (
            self.at("heading_calibrate").press("skip").at("heading_instructions").press("continue")
        )

    def onset(self):
        self.page.wait_for_selector(f"{SLIDER}, button[name=continue]")
        if self.page.locator("[data-screen=heading_main]").count():
            self.press("continue")
        self.page.wait_for_selector(SLIDER)
        return self

    def slide(self, rating):
        if self.by == "keyboard":
            return self.page.keyboard.type(str(rating))
        slider = self.page.locator(SLIDER)
        box, low, high = (
            slider.bounding_box(),
            *(int(slider.get_attribute(a)) for a in ("min", "max")),
        )
        x = box["x"] + THUMB / 2 + (box["width"] - THUMB) * (rating - low) / (high - low)
        pointer = self.page.mouse.click if self.by == "mouse" else self.page.touchscreen.tap
        pointer(x, box["y"] + box["height"] / 2)

    def rate(self, *ratings):
        for rating in ratings:
            self.onset()
            if rating is not None:
                self.slide(rating)
            if self.by == "keyboard":
                self.page.keyboard.press("Enter")
            elif self.by == "touch":
                self.page.tap("button[name=next]")
            else:
                self.press("next")
        return self

    def finish(self, consent="consent_yes"):
        self.at("heading_after").press("continue").at("heading_consent").press(consent)
        return self.at("heading_done")

    @property
    def count(self):
        return self.page.inner_text("#count")

    @property
    def text(self):
        return self.page.inner_text("body")
