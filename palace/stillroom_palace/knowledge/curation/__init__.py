"""What is read out of the drawers after they are filed. All of it can be rebuilt, but for the user's settlements."""
