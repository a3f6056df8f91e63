// A dev server that answers with the last line it has read.
let greeting = "hello";
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  greeting = line;
  console.log(`now saying ${line}`);
});
require("http")
  .createServer((request, response) => {
    console.error(`${request.url} ${"ü".repeat(20000)}`);
    response.end(greeting);
  })
  .listen(8123, "127.0.0.1", () => console.log("listening"));
