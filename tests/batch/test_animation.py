"""Animations look as they do in a browser, before and after."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from imgops import batch
from tests.batch.specimens import write_apng
from tests.batch.support import frames, noise, photo, pixels

RED, CLEAR = (255, 0, 0, 255), (0, 0, 0, 0)


def save(path, samples, **options):
    first, *rest = (Image.fromarray(frame) for frame in samples)
    first.save(path, save_all=True, append_images=rest, **{"duration": 50} | options)


def ball_over(background):
    samples = np.stack([background] * 12)
    for index, frame in enumerate(samples):
        frame[40:60, 10 * index : 10 * index + 20] = (250, 240, 10)
    return samples


def test_a_clear_margin_survives_webp_with_opaque_patches(command):
    samples = np.zeros((3, 32, 32, 4), np.uint8)
    samples[:, 8:24, 8:24] = np.uint8([RED, (0, 255, 0, 255), (0, 0, 255, 255)])[:, None, None]
    save("in/a.gif", samples, disposal=2)
    save("in/b.webp", samples, lossless=True)
    command("--format webp")
    command("--resize 50%", files="out -o small")
    for name in "ab":
        assert [frame[0, 0, 3] for frame in frames(f"small/{name}.webp")[0]] == [0] * 3


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_still_pixels_stay_still_in_a_gif(command, suffix):
    palette = photo((160, 120)).quantize(200)
    save(f"in/a.{suffix}", ball_over(np.asarray(palette.convert("RGB"))))
    command("--resize 75% --format gif")
    shown = np.array(frames("out/a.gif")[0])
    assert len(shown) == 12
    assert (shown[:, :25] == shown[0, :25]).all()
    assert (shown[:, 50:] == shown[0, 50:]).all()
    ball = shown[11, 35:40, 88:92, :3].astype(int)
    assert np.abs(ball.mean(axis=(0, 1)) - (250, 240, 10)).max() < 12
    assert Path("out/a.gif").stat().st_size < 2 * Path(f"in/a.{suffix}").stat().st_size


def test_a_sunset_is_dithered(command):
    down, across = np.mgrid[0:1:256j, 0:1:384j]
    sky = np.dstack([255 - 200 * down, 40 + 180 * across * (1 - down), 30 + 200 * down])
    Image.fromarray(sky.astype(np.uint8)).save("in/a.png")
    command("--format gif")
    error = pixels("out/a.gif", "RGB") - sky.astype(np.uint8).astype(float)
    from_afar = error.reshape(64, 4, 96, 4, 3).mean(axis=(1, 3))
    assert from_afar.std() < 0.4 * error.std()


@pytest.mark.parametrize("colours", [2, 255, 256, 600])
@pytest.mark.parametrize("clear_share", [0, 0.3])
def test_random_frames_come_back_from_a_gif(command, rng, colours, clear_share):
    """600 colours fit as well, since no frame has more than 256 of them."""
    table = np.column_stack([noise(colours, 3), np.full(colours, 255, np.uint8)])
    samples = table[rng.integers(colours, size=(6, 14, 15))]
    samples[rng.random(samples.shape[:3]) < clear_share] = CLEAR
    samples[2] = samples[1]
    samples[4, :9] = samples[3, :9]
    save("in/a.png", samples, duration=[20, 30, 40, 50, 60, 70])
    command("--format gif")
    command("--format png", files="out -o back")
    expected = frames("in/a.png")[0]
    for path in ("out/a.gif", "back/a.png"):
        np.testing.assert_array_equal([f * (f[..., 3:] > 0) for f in frames(path)[0]], expected)


@pytest.mark.parametrize(
    ("before", "after"),
    [(17, [20] * 3), (11, [20] * 3), (33, [30, 40, 30]), (50, [50] * 3), (10, [10] * 3)],
)
def test_gif_delays_are_rounded_but_not_to_what_browsers_slow_down(command, before, after):
    save("in/a.png", noise(3, 4, 4, 3), duration=before)
    assert ("delays rounded" in command("--format gif").err) == ([before] * 3 != after)
    assert frames("out/a.gif")[1] == after


def test_apng_patches_are_blended_and_disposed_of():
    def patch(colour, side=2):
        return np.full((side, side, 4), colour, np.uint8)

    keep, clear, restore = range(3)
    patches = [
        (patch(RED, 4), (0, 0), keep, 0),
        (patch((0, 0, 255, 128)), (0, 0), restore, 1),
        (patch((0, 255, 0, 100)), (2, 2), clear, 0),
        (patch((9, 9, 9, 200)), (2, 2), keep, 1),
    ]
    write_apng("in/a.png", (4, 4), patches)
    seen = []
    batch.run("in", "out", [lambda image: seen.append(np.array(image)) or image])
    assert [[tuple(frame[at, at]) for at in (0, 3)] for frame in seen] == [
        [RED, RED],
        [(127, 0, 128, 255), RED],
        [RED, (0, 255, 0, 100)],
        [RED, (9, 9, 9, 200)],
    ]
    np.testing.assert_array_equal(frames("out/a.png")[0], seen)
