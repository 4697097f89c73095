"""MediaPipe's networks, which label the images and initialize ours."""

from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import torch
from torch import Tensor

from tools.networks.device import DEVICE, HAS_GPU
from tools.networks.network import Network
from tools.networks.tflite_reader import read_tflite

PALM_DETECTOR = "palm_detection/palm_detection_full"
LITE, FULL = "hand_landmark/hand_landmark_lite", "hand_landmark/hand_landmark_full"

type Model = Callable[[Tensor], list[Tensor]]


def read_teachers(wheel_path: Path) -> dict[str, bytes]:
    """Return the .tflite file of each teacher in the mediapipe wheel."""
    with ZipFile(wheel_path) as wheel:
        names = PALM_DETECTOR, LITE, FULL
        return {name: wheel.read(f"mediapipe/modules/{name}.tflite") for name in names}


def load_teacher(content: bytes) -> Model:
    """Return the network in PyTorch on a GPU, and else in LiteRT, which is faster on a CPU."""
    if HAS_GPU:
        return Network(read_tflite(content)).to(DEVICE)
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=content, num_threads=torch.get_num_threads())
    interpreter.allocate_tensors()
    input_index = interpreter.get_input_details()[0]["index"]
    outputs = sorted(interpreter.get_output_details(), key=lambda output: output["name"])

    def run_images(images: Tensor) -> list[Tensor]:
        results = [torch.empty(len(images), *output["shape"][1:]) for output in outputs]
        for index, image in enumerate(images):
            interpreter.set_tensor(input_index, image.permute(1, 2, 0)[None].numpy())
            interpreter.invoke()
            for result, output in zip(results, outputs, strict=True):
                result[index] = torch.from_numpy(interpreter.get_tensor(output["index"])[0])
        return results

    return run_images
