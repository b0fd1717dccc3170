"""How ``variance`` chooses patients, and judges shares and scores."""
