"""Bodies: skeletons, kinematics, and where a rig keeps its arms and fingers."""
