// The module `fs`, as far as it reads whole files and writes to the standard streams.
"use strict";

const { Buffer } = require("./buffer.cjs");
const { check, coded, complete, lack } = require("./lacking.cjs");
const { timers } = require("./loop.cjs");

const ERRORS = { 2: ["ENOENT", "no such file or directory"], 13: ["EACCES", "permission denied"], 20: ["ENOTDIR", "not a directory"], 21: ["EISDIR", "illegal operation on a directory"] };

function checked(result, syscall, path) {
  if (result >= 0) return result;
  const [code, text] = ERRORS[-result] ?? lack("an error of the file system");
  throw Object.assign(coded(Error, code, `${code}: ${text}, ${syscall}${path ? ` '${path}'` : ""}`), { errno: result, syscall, path });
}

function pathOf(file) {
  const path = file?.href ? require("./url.cjs").fileURLToPath(file) : Buffer.isBuffer(file) ? file.toString() : file;
  check(typeof path === "string", "path", "string");
  if (path.includes("\0")) throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "The argument 'path' must be without null bytes");
  return path;
}

function readFileSync(file, options) {
  const path = typeof file === "number" ? undefined : pathOf(file);
  const fd = path === undefined ? file : path === "/dev/stdin" ? 0 : checked(host.os.open(path, host.os.O_RDONLY), "open", path);
  const chunks = [];
  for (let room, count = 1; count; chunks.push(Buffer.from(room, 0, count))) {
    room = new ArrayBuffer(4096);
    count = checked(host.os.read(fd, room, 0, room.byteLength), "read");
  }
  if (fd && path) host.os.close(fd);
  const encoding = typeof options === "string" ? options : options?.encoding;
  return encoding ? Buffer.concat(chunks).toString(encoding) : Buffer.concat(chunks);
}

function readFile(file, ...rest) {
  const callback = rest.pop();
  check(typeof callback === "function", "cb", "function");
  timers.setImmediate(() => {
    let results;
    try {
      results = [null, readFileSync(file, ...rest)];
    } catch (error) {
      results = [error];
    }
    callback(...results);
  });
}

function writeSync(fd, data, ...rest) {
  if (![1, 2].includes(fd) || rest.length) lack("`fs.writeSync` to a file");
  require("./process.cjs")[fd === 1 ? "stdout" : "stderr"].write(data);
  return Buffer.byteLength(data);
}

const existsSync = (file) => typeof file === "string" && !file.includes("\0") && host.os.stat(file)[1] === 0;

const CALLS = `appendFile access chown chmod close copyFile cp exists fchown fchmod fdatasync fstat fsync ftruncate futimes lchown link
  lstat lutimes mkdir mkdtemp open opendir readdir read readv readlink realpath rename rm rmdir stat statfs symlink truncate unlink
  utimes writeFile write writev`;
const promises = complete({ readFile: async (...values) => readFileSync(...values) }, "fs.promises.", `${CALLS} constants watch`);
const others = "createReadStream createWriteStream watch watchFile unwatchFile Dirent Stats ReadStream WriteStream Dir constants";
module.exports = complete({ readFileSync, readFile, writeSync, existsSync, promises }, "fs.", `${CALLS.replace(/\w+/g, "$& $&Sync")} ${others}`);
