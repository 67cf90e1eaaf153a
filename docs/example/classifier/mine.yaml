learners: [logistic]
own_learners:
  discriminant:
    estimator: my_parts.ShrunkenDiscriminant
    parameters: {shrinkage: 0.5}
