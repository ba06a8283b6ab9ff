exports_files(["writing-a-rule.md"])
