# shellcheck shell=bash
# apt-get on lists of our own, made from the machine's Debian mirrors, so that its settings stay as they are.

# private_apt FOLDER deb|deb-src [SUITE]: prepares apt_get, which then downloads into FOLDER.
private_apt() {
  apt_folder=$1
  mkdir -p "$apt_folder/lists/partial" "$apt_folder/archives"
  local own
  # shellcheck source=/dev/null
  own=$(source /etc/os-release && echo "$VERSION_CODENAME")
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    awk -v own="$own" -v kind="$2" -v suite="${3:-}" \
      '($2 == own || $2 ~ /^(old)*stable$/) && $3 == "main" { print kind, $1, (suite ? suite : $2), $3 }' |
    sort -u >"$apt_folder/sources.list"
  apt_get update -qq || true # another vendor's mirror may lack what is asked for; the download decides
}

apt_get() (
  cd "$apt_folder" &&
    apt-get -o "Dir::Etc::SourceList=$apt_folder/sources.list" -o Dir::Etc::SourceParts=/dev/null \
      -o "Dir::State::Lists=$apt_folder/lists" -o "Dir::Cache=$apt_folder/archives" \
      -o "APT::Sandbox::User=$(id -un)" "$@"
)
