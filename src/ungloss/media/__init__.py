"""Video, folders of frames and keypoint files, as the same arrays."""
