"""Renders bare and gloved hands as smoothly blended capsules, from their landmarks."""

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.device import (
    draw_bernoulli,
    draw_log_uniform,
    draw_normal,
    draw_uniform,
    get_constant,
)
from tools.networks.geometry import FINGER_BONES, make_axes
from tools.networks.poses import DEPTH_SCALE
from tools.networks.textures import draw_colors, draw_fabric, draw_noise

# Points after the 21 joints: the web at each of four fingers, the heel of the palm, the end of the
# cuff, the elbow, and the two ends of a held object.
WEB, (HEEL, CUFF, ELBOW, OBJECT_START, OBJECT_END) = 21, range(25, 30)
CAPSULES = (
    *FINGER_BONES,
    *((0, 1), (1, 5), (2, 5), (0, 5), (0, 9), (0, 13), (HEEL, 13), (HEEL, 17)),
    *((WEB + index, WEB + index + 1) for index in range(3)),
    *((0, CUFF), (CUFF, ELBOW), (OBJECT_START, OBJECT_END)),
)
# Per point: radius in palm lengths, and position along the arm (0 at the wrist, 4 at a fingertip).
RADII = (
    *(0.25, 0.2, 0.145, 0.115, 0.095),
    *(0.135, 0.108, 0.094, 0.082) * 3,
    *(0.125, 0.095, 0.084, 0.074),
    *(0.1, 0.1, 0.1, 0.09, 0.2, 0.28, 0.42, 0.3, 0.3),
)
POSITIONS = (
    0.0,
    0.3,
    2.0,
    3.0,
    4.0,
    *(1.0, 2.0, 3.0, 4.0) * 4,
    *(1.2,) * 4,
    0.1,
    -1.0,
    -4.0,
    -8.0,
    -8.0,
)


@torch.compile(dynamic=False)
def rasterize_capsules(starts: Tensor, vectors: Tensor, softness: Tensor, size: int) -> Tensor:
    """Return (N, 6, size, size): coverage, normal (3), height and position along the arm.

    `starts` and `vectors` are (N, K, 5): x, y, height toward the camera, radius and position.
    Surfaces whose heights differ by about `softness` are blended.
    """
    x, y = (axis[..., None] for axis in make_axes(size))
    start_x, start_y, start_height, start_radius, start_position = starts[:, None, None].unbind(-1)
    dx, dy, rise, taper, advance = vectors[:, None, None].unbind(-1)
    x, y, length = x - start_x, y - start_y, (dx * dx + dy * dy + 1e-8).sqrt()
    fraction, across = (x * dx + y * dy) / length**2, (x * dy - y * dx) / length
    # The visible point of a tilted cylinder belongs to a sphere nearer to the camera.
    chord = ((start_radius + taper * fraction.clamp(0, 1)) ** 2 - across**2).clamp(min=0).sqrt()
    fraction = (fraction + chord * rise / (length * (length**2 + rise**2).sqrt())).clamp(0, 1)
    x, y, radius = x - fraction * dx, y - fraction * dy, start_radius + fraction * taper + 1e-6
    distance = (x * x + y * y).sqrt()
    bulge = (radius**2 - distance**2).clamp(min=0).sqrt()
    coverage = ((radius - distance) * size / 2 + 0.5).clamp(0, 1) * (radius > 1e-4)
    height = start_height + fraction * rise + bulge
    weights = (height / softness[:, None, None, None] + (coverage - 1) * 200).softmax(-1)
    values = x / radius, y / radius, bulge / radius, height, start_position + fraction * advance
    return torch.stack([coverage.amax(-1), *((weights * value).sum(-1) for value in values)], 1)


def build_points(joints: Tensor, scale: Tensor, thickness: Tensor, has_arm: bool) -> Tensor:
    """Return (N, 30, 5) capsule end points, as rasterize_capsules takes them."""
    count, wrist = len(joints), joints[:, :1]
    axis = functional.normalize(wrist - joints[:, 9:10], dim=-1)
    arm = functional.normalize(axis + draw_normal((count, 1, 3), 0.3), dim=-1) * scale
    heel = wrist + 0.4 * (joints[:, 17:18] - joints[:, 9:10]) - 0.15 * axis * scale
    grip = (joints[:, 4:5] + joints[:, 8:9]) / 2 + draw_normal((count, 1, 3), 0.2) * scale
    extent = draw_normal((count, 1, 3), 0.6) * scale
    elbow = wrist + arm * (3 if has_arm else 0.4)
    webs = torch.lerp(joints[:, 5::4], joints[:, 6::4], 0.28)
    points = torch.cat(
        [joints, webs, heel, wrist + 0.35 * arm, elbow, grip - extent, grip + extent], 1
    )
    radii = get_constant(RADII)[:, None] * scale * thickness
    radii[:, OBJECT_START:] *= draw_uniform((count, 1, 1), 0.1, 1) * draw_bernoulli(
        (count, 1, 1), 0.1
    )
    if not has_arm:
        radii[:, ELBOW] = radii[:, CUFF]
    return torch.cat([points, radii, get_constant(POSITIONS)[:, None].expand(count, -1, -1)], -1)


def draw_albedo(position: Tensor, palm_facing: Tensor, is_gloved: Tensor) -> Tensor:
    """Color skin, nails, gloves (plain, coated or fingerless), cuffs, sleeves and objects."""
    count, size = len(position), position.shape[-1]
    shape = count, 1, 1, 1
    absorption = get_constant((0.55, 1.0, 1.25))[:, None, None] * draw_uniform(shape, 0.25, 0.9)
    skin = (draw_normal((count, 3, 1, 1), 0.04) - absorption).exp() * draw_uniform(shape, 0.45, 1.2)
    crease = ((position - position.round()).abs() < 0.07) & (position > 0.5) & (position < 3.5)
    is_nail = (position > 3.6) & (palm_facing < -0.6)
    skin = skin * (1 + draw_uniform(shape, 0, 0.25) * (is_nail.float() - crease.float()))
    skin = skin * (1 + 0.08 * palm_facing + 0.05 * draw_noise(count, size, 24))
    is_coated = (palm_facing + 0.25 * position > draw_uniform(shape, -0.2, 0.9)) & (position > 0.1)
    is_patch = draw_noise(count, size, 10) > draw_uniform(shape, 0.3, 6)
    is_accent = is_coated & draw_bernoulli(shape, 0.35) | is_patch
    is_accent = is_accent | (position < -0.2) & draw_bernoulli(shape, 0.3)
    fabric = draw_fabric(count, size)
    glove = torch.where(is_accent, draw_colors(count), draw_colors(count)) * fabric
    is_covered = (position > draw_uniform(shape, -2.2, -0.2)) & (
        position < draw_uniform(shape, 1.6, 30)
    )
    is_sleeve = position < draw_uniform(shape, -5, 0.3).clamp(-4.5, -0.3)
    albedo = torch.where(is_sleeve, draw_colors(count) * fabric, skin)
    return torch.where(is_gloved & is_covered, glove, albedo)


def shade_surface(albedo: Tensor, normals: Tensor, height: Tensor, is_gloved: Tensor) -> Tensor:
    """Apply diffuse and specular light, and ambient occlusion from `height` in palm lengths."""
    count, size = len(albedo), albedo.shape[-1]
    shape = count, 1, 1, 1
    wrinkles = draw_noise(3 * count, size, 28).view(count, 3, size, size)
    normals = normals + wrinkles * draw_uniform(shape, 0, 0.1) * (1 + 1.5 * is_gloved)
    normals = functional.normalize(normals, dim=1)
    camera = get_constant((0.0, 0.0, 1.0))[:, None, None]
    light = functional.normalize(draw_normal((count, 3, 1, 1), 0.8) + camera, dim=1)
    diffuse = ((normals * light).sum(1, keepdim=True) * 0.7 + 0.3).clamp(min=0)
    specular = (normals * functional.normalize(light + camera, dim=1)).sum(1, keepdim=True)
    specular = specular.clamp(min=0) ** draw_log_uniform(shape, 5, 60) * draw_uniform(shape) ** 3
    surroundings = functional.avg_pool2d(height, 9, 1, 4, count_include_pad=False)
    occlusion = ((surroundings - height) * draw_uniform(shape, 2, 9)).clamp(0, 0.6)
    ambient = draw_uniform(shape, 0.25, 0.8)
    lighting = ambient * (0.65 + 0.35 * normals[:, 2:]) + (1.15 - ambient) * diffuse
    lighting = lighting * (1 + 0.1 * draw_noise(count, size, 5))
    return (albedo * lighting + specular * (0.15 + 0.25 * is_gloved)) * (1 - occlusion)


def render_hands(
    backgrounds: Tensor,
    landmarks: Tensor,
    is_right: Tensor,
    glove_probability: float,
    has_arm: bool = True,
    is_decoy: Tensor | None = None,
) -> Tensor:
    """Draw one hand over each of `backgrounds`.

    Args:
        backgrounds: (N, 3, size, size) RGB in 0..1.
        landmarks: (N, 21, 3) in view coordinates, with MediaPipe's depth.
        is_right: (N,) handedness, which determines the side of the palm.
        glove_probability: Probability that a hand wears a glove.
        has_arm: Whether to draw a forearm; false where the background shows a real one.
        is_decoy: (N,) rows in which only the arm and an object are drawn, as a negative.
    """
    count, size = len(backgrounds), backgrounds.shape[-1]
    joints = landmarks * get_constant((1.0, 1.0, -1 / DEPTH_SCALE))
    starts, ends = joints[:, get_constant((*FINGER_BONES, (0, 5), (0, 9), (0, 17)))].unbind(2)
    # These bones add up to 7.2 palm lengths.
    scale = (ends - starts).norm(dim=-1).sum(1)[:, None, None] / 7.2
    is_gloved = draw_bernoulli((count, 1, 1, 1), glove_probability)
    thickness = draw_uniform((count, 1, 1), 0.85, 1.12) if has_arm else 1.1
    thickness = thickness + is_gloved[..., 0] * draw_uniform((count, 1, 1), 0, 0.3)
    points = build_points(joints, scale, thickness, has_arm)
    if is_decoy is not None:
        points[:, 1:CUFF, 3] *= ~is_decoy[:, None]
        points[:, 1:CUFF, :3] = torch.where(
            is_decoy[:, None, None], joints[:, :1], points[:, 1:CUFF, :3]
        )
        points[:, OBJECT_START:, 3] += (
            is_decoy[:, None] * scale[:, 0] * draw_uniform((count, 2), 0.1, 0.6)
        )
    starts, ends = points[:, get_constant(CAPSULES)].unbind(2)
    surface = rasterize_capsules(starts.contiguous(), ends - starts, 0.035 * scale.flatten(), size)
    coverage, normals, height, position = surface.split([1, 3, 1, 1], 1)
    palm_normal = torch.linalg.cross(joints[:, 17] - joints[:, 0], joints[:, 5] - joints[:, 0])
    palm_normal = functional.normalize(palm_normal, dim=-1) * (2 * is_right[:, None] - 1)
    palm_facing = (normals * palm_normal[..., None, None]).sum(1, keepdim=True)
    height = torch.where(coverage > 0.5, height / scale[..., None], -0.3).clamp(-2, 2)
    colors = shade_surface(
        draw_albedo(position, palm_facing, is_gloved), normals, height, is_gloved
    )
    return torch.lerp(backgrounds, colors.nan_to_num().clamp(0, 1), coverage)
