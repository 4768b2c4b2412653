#!/usr/bin/env bash
# Installs the last commit into empty environments outside the checkout, and runs the commands from there.
#
#   tools/check_installs.sh                      every route on every Python
#   tools/check_installs.sh wheel:3.11 git:3.13  only these
#
# The Pythons come from conda-forge, through micromamba. So does ccache, with which the routes of one
# Python share one compilation.
set -euo pipefail

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
uv=$checkout/.venv/bin/uv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ $# -gt 0 ] || set -- {wheel,sdist,git}:{3.11,3.12,3.13}

from_conda_forge() {
    [ -d "$scratch/$1" ] || micromamba create --quiet --yes --prefix "$scratch/$1" --channel conda-forge "$2"
}

try_other_commands() {
    cp "$(python -c 'import lodestar_fixtures as f; print(f.__path__[0])')/models/bytelevel.json" model.json
    printf 'corpora: [awkward]\nmodels: [{name: mine, file: model.json}]\n' > suite.yaml
    lodestar freeze suite.yaml
    lodestar gate suite.yaml
    lodestar diff model.json --candidate lodestar
    lodestar study model.json --out study
    [ "$(lodestar encode model.json "there and back" | lodestar decode model.json)" = "there and back" ]
}

cd "$scratch"
git clone --quiet "$checkout" clone
"$uv" build --quiet --sdist --python "$checkout/.venv" --out-dir . clone
sdist=$(echo "$scratch"/*.tar.gz)
from_conda_forge ccache ccache
export CC="$scratch/ccache/bin/ccache ${CC:-cc}" CCACHE_DIR=$scratch/objects CCACHE_NOHASHDIR=1

tried_others=
for cell in "$@"; do
    route=${cell%:*} version=${cell#*:} start=$SECONDS
    from_conda_forge "python-$version" "python=$version"
    mkdir "$scratch/$route-$version"
    cd "$scratch/$route-$version"
    "$uv" venv --quiet --no-project --python "$scratch/python-$version/bin/python" environment
    case $route in
        wheel)
            "$uv" build --quiet --wheel --python environment --out-dir . "$sdist"
            package=$(echo ./*.whl)
            ;;
        sdist) package=$sdist ;;
        git) package=git+file://$scratch/clone ;;
        *) echo "error: $cell: the route is wheel, sdist or git" >&2 && exit 2 ;;
    esac
    "$uv" pip install --quiet --python environment "$package"
    (
        export PATH=$PWD/environment/bin:$PATH
        lodestar gate
        [ -n "$tried_others" ] || try_other_commands
    )
    tried_others=yes
    echo "ok: the $route on Python $version, in $((SECONDS - start)) s"
done
