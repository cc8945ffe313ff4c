#!/bin/sh
# Installs the model servers that `npm run test:models` starts, from conda-forge, unless they are there.
# Prints the settings that name them: eval "$(scripts/install-servers.sh)"
set -eu
cache="$HOME/.cache/victor-edge"

install() {
  variable=$1 program="$cache/$2/bin/$3"
  if [ ! -x "$program" ]; then
    command -v micromamba >/dev/null || {
      echo "This needs micromamba. Install it, or put llama-server and ollama on the PATH." >&2
      exit 1
    }
    micromamba create -y -q -p "$cache/$2" --override-channels -c conda-forge "$2=$4=cpu*" >&2
  fi
  echo "export $variable=\"$program\""
}

install LLAMA_SERVER llama.cpp llama-server 9222
install OLLAMA ollama ollama 0.24.0
