# shellcheck shell=bash
# The checks behind `./dev lint` and `./dev format`. They run in the repository's root.

ruff_version=0.16.9

# sources PATHSPEC...: the files that git tracks or would track, but for links, each ended by NUL.
sources() {
  local file
  git ls-files -z --cached --others --exclude-standard -- "$@" |
    while IFS= read -rd '' file; do
      [[ ! -f $file || -L $file ]] || printf '%s\0' "$file"
    done
}

shell_sources() {
  local file line
  sources '*.sh'
  sources ':!*.sh' | while IFS= read -rd '' file; do
    [[ -x $file ]] || continue
    read -r line <"$file" || continue
    [[ ! $line =~ ^#!.*[/\ ](ba)?sh$ ]] || printf '%s\0' "$file"
  done
}

# Runs a command on the files that arrive on standard input, if there are any.
on_files() {
  xargs --null --no-run-if-empty "$@"
}

ruff() {
  # shellcheck disable=SC2154 # packages.sh sets cache_dir
  local prefix=$cache_dir/waybill/ruff-$ruff_version
  [[ -x $prefix/bin/ruff ]] || conda_install "$prefix" "ruff=$ruff_version"
  "$prefix/bin/ruff" "$@"
}

check_clang_format() {
  sources '*.cpp' '*.hpp' | on_files clang-format-19 --dry-run --Werror
}

check_clang_tidy() {
  sources '*.cpp' | on_files "$1" scripts/tidy.py build/release/compile_commands.json
}

check_ruff() {
  ruff check --quiet
}

check_ruff_format() {
  ruff format --quiet --check
}

check_mypy() {
  sources '*.py' ':!tests' | on_files "$1" -m mypy --no-error-summary
}

check_shellcheck() {
  shell_sources | on_files shellcheck --external-sources
}

# node_tool NAME ARGS...: runs one of the tools that the console's package names.
node_tool() {
  npm_install console
  "console/node_modules/.bin/$1" "${@:2}"
}

check_tsc() {
  node_tool tsc --project console
}

check_eslint() {
  local files
  mapfile -td '' files < <(sources '*.js' '*.mjs' '*.cjs' '*.ts' '*.tsx')
  node_tool eslint --config console/eslint.config.mjs "${files[@]}"
}

check_prettier() {
  node_tool prettier --log-level warn --check console
}

# lint_all PYTHON: runs every check, the slowest last, even after one has failed.
lint_all() {
  local check failed=()
  for check in clang_format ruff ruff_format mypy shellcheck prettier tsc eslint clang_tidy; do
    echo "lint: ${check//_/-}" >&2
    ("check_$check" "$1") || failed+=("${check//_/-}")
  done
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}

format_all() {
  sources '*.cpp' '*.hpp' | on_files clang-format-19 -i
  ruff check --quiet --select I --fix
  ruff format --quiet
  node_tool prettier --log-level warn --write console
}
