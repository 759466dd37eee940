"""The one way from a policy to a short list of rules: a lesson, drafts, and a judge."""
