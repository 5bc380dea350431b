"""Methods that rank alike for everybody: popularity, and mean ratings with biases."""
