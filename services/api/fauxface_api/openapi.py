"""What the OpenAPI document says beyond the routes themselves."""

from typing import Any

from fauxface_api.problems import Problem

DESCRIPTION = (
    "Participants' calls need no key. All others take a researcher's, as `Authorization: Bearer "
    "KEY`. Errors are RFC 9457 problem details, and lists are paged by `cursor`."
)
TAGS = [
    {"name": name, "description": description}
    for name, description in {
        "participants": "All that a frontend needs to run a study. Each call is safe to repeat.",
        "studies": "Making, running and importing studies.",
        "study files": "Examples, and study files to and from JSON.",
        "collections": "Named sets of images, and their review.",
        "images": "Pictures of items.",
        "jobs": "Slow work: mining, training, reports and exports.",
        "models": "Models that were trained or registered here.",
        "keys": "Researchers' keys, and the console's sessions.",
        "health": "For monitors.",
    }.items()
]
_EXAMPLES: dict[str, object] = {
    "Start": {"consent": True, "language": "en"},
    "Rating": {"rating": 5, "response_ms": 2140},
    "Finish": {"consent": True},
    "Definition": {
        "slug": "my-study",
        "contact": "Lab <lab@example.org>",
        "collection": "faces",
        "groups": {
            "real": {"truth": "real", "per_participant": 15},
            "gan-a": {"truth": "synthetic", "per_participant": 5},
        },
    },
    "Review": {"items": ["real/001.jpg"], "verdict": "rejected", "add_tags": ["real-face"]},
    "Attributes": {"item": "real/001.jpg", "attributes": {"left_eye_x": 12.5}},
    "Exclusion": {"reason": "A colleague"},
    "Origins": {"origins": ["https://lab.example.org"]},
    "Mine": {"kind": "mine", "collection": "photos", "into": "fakes"},
    "Align": {"kind": "align", "collection": "pareidolia", "into": "simulacra"},
    "Detect": {"kind": "detect", "collection": "pareidolia"},
    "Train": {
        "kind": "train",
        "name": "from-fakes",
        "positives": {"collection": "fakes", "group": ["vj"]},
        "negatives": {"collection": "objects"},
        "head": "resnet-50",
    },
    "Export": {"kind": "export", "collection": "fakes", "format": "coco"},
    "Report": {"kind": "report", "study": "my-study", "observers": ["cnn"]},
    "Problem": {
        "title": "Conflict",
        "status": 409,
        "detail": "This study is not open.",
        "code": "not-open",
    },
}


def complete(document: dict[str, Any]) -> None:
    components = document["components"]
    components["securitySchemes"]["ParticipantToken"] = {"type": "http", "scheme": "bearer"}
    components["schemas"]["Problem"] = Problem.model_json_schema()
    for name, example in _EXAMPLES.items():
        components["schemas"][name]["examples"] = [example]
