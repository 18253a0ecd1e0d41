"""From options and labelled photos to a model: recipes, their selection and their fitting."""
