"""Video, folders of frames and keypoint files, as the same arrays."""

RECORDING_SUFFIXES = (".mp4", ".m4v", ".mov", ".mpg", ".mpeg", ".ts", ".mts", ".avi", ".webm", ".mkv", ".pose", ".npy")
