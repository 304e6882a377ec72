"""What a model does with texts. Each task is one module, which Python, jobs and drafts all call."""
