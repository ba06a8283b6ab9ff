#!/usr/bin/env bash
# ./bazelw run //:install -- PREFIX, or FILE.tar.gz for the same tree as an archive.
# Bazel starts it among the files to install.
set -euo pipefail

if [ $# -ne 1 ] || [[ $1 == -* ]]; then
  echo "usage: ./bazelw run //:install -- PREFIX|FILE.tar.gz" >&2
  exit 2
fi
# The library's vector code and a user's must be built alike.
flags="-ffp-contract=off -fno-math-errno$(sed -n 's,^// Flags:,,p' base/internal/built_for.h)"
target=$(cd "${BUILD_WORKING_DIRECTORY:-.}" && realpath -m -- "$1")
version=$(./copse --version | sed -n '1s/^copse //p')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/copse-$version

install -D -m 755 -t "$tree/bin" copse experiments/copse-plot
install -D -m 755 tools/python "$tree/share/copse/python"
install -D -m 644 -t "$tree/share/copse/copse_plot" experiments/copse_plot/*.py
install -D -m 644 -t "$tree/share/doc/copse" LICENSE docs/*
layers=(base comm trees scheduler framework formulas kernels io experiments)
find -L "${layers[@]}" -name '*.h' | while read -r header; do
  install -D -m 644 "$header" "$tree/include/copse/$header"
done

mkdir -p "$tree/lib/pkgconfig" "$tree/lib/cmake/copse"
{
  echo "create $tree/lib/libcopse.a"
  find -L "${layers[@]}" -name '*.a' -printf 'addlib %p\n'
  printf 'save\nend\n'
} | "${AR:-ar}" -M

# The library is tied to the MPI that it was built with.
# One flag a line, without the quotes that Intel MPI puts round its paths.
mpi=$("${MPICC:-mpicc}" -show | sed 's/-Xlinker  */-Wl,/g' | xargs printf '%s\n')
mpi_flags() { { grep -E "^($1)" <<<"$mpi" || true; } | sed 's/ /\\\\ /g' | tr '\n' ' '; }
optional() { if ./copse --version | grep "^optional formats:.* $1" >/dev/null; then echo " $2"; fi; }
fill_in() {
  sed -e "s|@VERSION@|$version|; s|@FLAGS@|$flags|" \
    -e "s|@PARQUET@|$(optional Parquet parquet)|; s|@LASZIP@|$(optional LAZ -llaszip)|" \
    -e "s|@MPI_CFLAGS@|$(mpi_flags '-I|-pthread')|; s|@MPI_LIBS@|$(mpi_flags '-L|-l|-Wl,')|" \
    "tools/install/$1.in" >"$tree/lib/$2/$1"
}
fill_in copse.pc pkgconfig
fill_in copse-config.cmake cmake/copse
fill_in copse-config-version.cmake cmake/copse

if [[ $target == *.tar.gz ]]; then
  tar -C "$work" --owner=0 --group=0 -czf "$target" "copse-$version"
else
  mkdir -p "$target"
  cp -R --remove-destination "$tree/." "$target"
fi
echo "Copse $version is in $target"
