const semver = require("semver");

exports.run = (text) => {
  const [first, second = "1.2.3"] = text.split(";");
  const version = semver.parse(first) ?? semver.coerce(first);
  if (version) semver.inc(version.version, "prerelease") && semver.valid(second) && semver.diff(version, second);
  return semver.validRange(first) && [semver.satisfies(second, first), semver.minVersion(first)?.version];
};
