"""Phone errands that agree to nothing the person did not allow."""
