"""Pictures, folders, zips and tables for tests."""

import csv
import random
import zipfile
from io import BytesIO

import numpy as np
from PIL import Image


def picture(seed, size=(64, 48)):
    """Smooth patches of colour, different for each seed."""
    patches = Image.frombytes("RGB", (4, 3), random.Random(str(seed)).randbytes(36))
    return patches.resize(size, Image.Resampling.BICUBIC)


def saved(image, format="JPEG", **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def jpeg(seed):
    return saved(picture(seed))


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zip_of(files):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def unzip(content):
    with zipfile.ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows_of(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines(keepends=True)))


def opened(content):
    """As a program that knows nothing of orientation, profiles or bit depths would see it."""
    return Image.open(BytesIO(content)).convert("RGB")


def difference(one, other):
    assert one.size == other.size
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()
