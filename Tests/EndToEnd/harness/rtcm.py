"""RTCM 3 frames with invented contents."""

import random


def frame(payload: bytes) -> bytes:
    head = b"\xd3" + len(payload).to_bytes(2, "big") + payload
    crc = 0
    for byte in head:
        crc ^= byte << 16
        for _ in range(8):
            crc = (crc << 1) ^ (0x1864CFB if crc & 0x800000 else 0)
    return head + crc.to_bytes(3, "big")


def frames(count: int, seed: int = 0) -> list[bytes]:
    dice = random.Random(seed)
    return [frame(b"\x43\x50" + dice.randbytes(dice.choice([17, 200, 600, 1021]))) for _ in range(count)]


def frames_in(data: bytes) -> list[bytes]:
    found, start = [], 0
    while (start := data.find(b"\xd3", start)) >= 0:
        whole = frame(data[start + 3 :][: int.from_bytes(data[start + 1 : start + 3], "big") & 0x3FF])
        if data.startswith(whole, start):
            found.append(whole)
            start += len(whole) - 1
        start += 1
    return found
