workspace(name = "copse")

load("//third_party:dependencies.bzl", "copse_dependencies", "python_dependencies")

copse_dependencies(offline = True)

python_dependencies()
