#!/usr/bin/env bash
# Installs the last commit into empty environments outside the checkout, and tries it there.
#
#   tools/check_installs.sh                           every route on every Python
#   tools/check_installs.sh wheel:3.11 core-git:3.13  only these
#
# A route is wheel, sdist, git or path, with core- before it for lodestar-core. The route lowest takes the
# lower bound of everything that pyproject.toml names, for the build too.
#
# The Pythons come from conda-forge, through micromamba. So does ccache, with which the routes of one
# Python share one compilation.
set -euo pipefail

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ $# -gt 0 ] || set -- lowest:3.11 {,core-}{wheel,sdist,git,path}:3.{11,12,13,14}

uv() {
    "$checkout/.venv/bin/uv" --quiet "$@"
}

from_conda_forge() {
    [ -d "$scratch/$1" ] || micromamba create --quiet --yes --prefix "$scratch/$1" --channel conda-forge "$2"
}

install() {
    uv pip install --python environment "$@"
}

install_lowest() {
    environment/bin/python - > build.txt <<'END'
import tomllib
print(*tomllib.load(open("clone/pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")
END
    install --resolution lowest-direct --requirements build.txt --requirements clone/pyproject.toml --extra dask
    install --no-deps --no-build-isolation ./clone
    install pytest
}

install_by() {
    local route=${1#core-} folder=. options=()
    # pip compiles bytecode, so the size of lodestar-core is taken with it.
    [ "$route" = "$1" ] || folder=core options=(--compile-bytecode)
    case $route in
        wheel)
            # With neither --sdist nor --wheel, the wheel is built from the sdist.
            uv build --python environment --out-dir . "clone/$folder"
            install "${options[@]}" ./*.whl
            ;;
        sdist)
            uv build --sdist --python environment --out-dir . "clone/$folder"
            install "${options[@]}" ./*.tar.gz
            ;;
        git) install "${options[@]}" "git+file://$PWD/clone#subdirectory=$folder" ;;
        path) install "${options[@]}" "./clone/$folder" ;;
        lowest) install_lowest ;;
        *) echo "error: there is no route $1" >&2 && exit 2 ;;
    esac
}

try_other_commands() {
    cp clone/fixtures/models/bytelevel.json model.json
    printf 'corpora: [awkward]\nmodels: [{name: mine, file: model.json}]\n' > suite.yaml
    lodestar freeze suite.yaml
    lodestar gate suite.yaml
    lodestar diff model.json --candidate lodestar
    lodestar study model.json --out study
    [ "$(lodestar encode model.json "there and back" | lodestar decode model.json)" = "there and back" ]
}

# Reaches each dependency that the gate and the commands above leave out: the hub's client and Dask.
try_lowest() {
    [ "$(HF_HUB_CACHE=$PWD/hub lodestar encode openai-community/gpt2 hello)" = '{"ids":[31373]}' ]
    pytest -q -m "" clone/tests/released clone/tests/diff/test_documents.py
}

from_conda_forge ccache ccache
export CC="$scratch/ccache/bin/ccache ${CC:-cc}" CCACHE_DIR=${CCACHE_DIR:-$scratch/objects} CCACHE_NOHASHDIR=1

for cell in "$@"; do
    route=${cell%:*} version=${cell#*:} start=$SECONDS
    from_conda_forge "python-$version" "python=$version"
    mkdir "$scratch/$route-$version"
    cd "$scratch/$route-$version"
    git clone --quiet "$checkout" clone
    uv venv --no-project --python "$scratch/python-$version/bin/python" environment
    install_by "$route"
    (
        export PATH=$PWD/environment/bin:$PATH
        case $route in
            core-*) python clone/tools/try_core.py ;;
            lowest) lodestar gate; try_other_commands; try_lowest ;;
            wheel) lodestar gate; try_other_commands ;;
            *) lodestar gate ;;
        esac
    )
    echo "ok: $route on Python $version, in $((SECONDS - start)) s"
done
