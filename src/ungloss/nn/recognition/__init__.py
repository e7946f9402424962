"""The recognisers: one temporal module and its heads, behind a front end for frames or for keypoints."""
