"""Cox models and the measures of how well a risk score predicts survival."""
