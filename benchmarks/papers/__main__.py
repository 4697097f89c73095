"""Reproduce the two papers: python -m benchmarks.papers [PART ...]."""

import warnings

import cv2
from sklearn.exceptions import ConvergenceWarning

from benchmarks.command import run_parts
from benchmarks.papers import l12_tables, lvq_comparison, pipelines, speed

PARTS = {
    "tables": (l12_tables.report_tables,),
    "lvq": (lvq_comparison.report_accuracy,),
    "pipelines": (pipelines.report_pipelines,),
    "speed": (speed.report_speed, lvq_comparison.report_training_time),
}

if __name__ == "__main__":
    # scikit-learn's solvers stop at their default limits, converged or not.
    warnings.simplefilter("ignore", ConvergenceWarning)
    cv2.setNumThreads(1)
    run_parts("papers", PARTS)
