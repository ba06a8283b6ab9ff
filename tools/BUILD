exports_files(["run_ranks.sh"])
