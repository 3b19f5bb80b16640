"""The mixture of damage that the shipped networks are trained on, and that fine-tuning rehearses."""

from dataclasses import fields, replace
from typing import Any

from legibly.data.blurs import Blurs
from legibly.data.device_faults import DeviceDamage
from legibly.data.faults import Damage

NO_BLURS = Blurs(gaussian=0, defocus=0, straight_shake=0, curved_shake=0, defocused_shake=0, in_focus=0)
_NO_SHARES: dict[str, Any] = {each.name: 0 for each in fields(DeviceDamage) if each.type is float}
NO_DEVICES = DeviceDamage(**_NO_SHARES)
ANY = Damage(blurs=Blurs(defocus=0.27), partly_sharp=0.09, devices=replace(NO_DEVICES, pencil=0.12))
DEVICES = replace(  # each fault more often than in a user's dataset, and under milder blurs
    ANY,
    undamaged=0,
    blurs=Blurs(sigma=(0.4, 2.6), radius=(1, 5), span=(3, 22), shake_radius=(0.7, 2.5)),
    partly_sharp=0.02,
    noise=(0, 6),
    devices=DeviceDamage(
        hard_shadow=0.1,
        show_through=0.13,
        double_image=0.17,
        moire=0.15,
        overexposed=0.15,
        oversampled=0,
        denoised=0.24,
        enlarged=0,
    ),
)
PHONE = replace(  # a phone's faults mostly come together
    ANY,
    blurs=Blurs(gaussian=0.05, defocus=0.35, defocused_shake=0.55, shake_radius=(0.7, 4.5), skew=1.1),
    linear_light=0.6,  # the rest stands for photos that are restored in linear light
    resampled=0.03,
    partly_sharp=0.02,
    uneven_blur=0.4,
    faded_ink=0.6,
    noisy=1,
    noise=(1, 9),
    sharpened=0.8,
    compressed=0.9,
    quality=(60, 96),
    devices=replace(
        NO_DEVICES,
        thermal_print=0.15,
        pencil=0.06,
        wide_defocus=0.12,
        wide_radius=(5.5, 11.5),
        tone_curve=0.6,
        oversampled=0.7,
        demosaiced=0.6,
        denoised=0.6,
        recompressed=0.15,
    ),
)
DIM_ROOM = replace(  # a wide aperture, a long exposure and a high gain
    ANY,
    undamaged=0,
    blurs=replace(NO_BLURS, defocused_shake=1, span=(5, 22), shake_radius=(0.5, 4.5), skew=1),
    noisy=1,
    noise=(1, 10),
    resampled=0,
    sharpened=0.05,
    compressed=0.1,
)
ENLARGED = replace(  # as a thumbnail is, or a page after being restored at a smaller size
    ANY,
    blurs=replace(NO_BLURS, in_focus=0.7, gaussian=0.3, sigma=(0.4, 1.2)),
    noisy=0.3,
    resampled=0,
    sharpened=0,
    compressed=0,
    devices=replace(NO_DEVICES, enlarged=1, enlargement=(1.4, 3.7), recompressed=0.3, quality=(60, 95)),
)
HOPELESS = replace(  # so that the network learns when to doubt
    ANY,
    blurs=replace(NO_BLURS, gaussian=1, defocus=1, sigma=(3.2, 8), truncated=0, radius=(6, 14)),
    noisy=1,
    noise=(0.5, 8),
)
KINDS = (ANY, 0.22), (DEVICES, 0.28), (PHONE, 0.27), (DIM_ROOM, 0.15), (ENLARGED, 0.06), (HOPELESS, 0.02)
