; IR in the form of LLVM 14 and older, with names from the headers of an old glibc.
target triple = "x86_64-pc-linux-gnu"

%struct._IO_FILE = type opaque

@stdin = external global %struct._IO_FILE*
@format = private constant [5 x i8] c"%ld\0A\00"

declare i32 @_IO_getc(%struct._IO_FILE*)
declare i32 @__printf_chk(i32, i8*, ...)
declare i64 @__strtol_internal(i8*, i8**, i32, i32)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)

define i32 @main() {
  %array = alloca [2 x i8]
  %text = bitcast [2 x i8]* %array to i8*
  call void @llvm.memset.p0i8.i64(i8* %text, i8 0, i64 2, i1 false)
  %file = load %struct._IO_FILE*, %struct._IO_FILE** @stdin
  %read = call i32 @_IO_getc(%struct._IO_FILE* %file)
  %byte = trunc i32 %read to i8
  store i8 %byte, i8* %text
  %number = call i64 @__strtol_internal(i8* %text, i8** null, i32 10, i32 0)
  call i32 (i32, i8*, ...) @__printf_chk(i32 1, i8* getelementptr ([5 x i8], [5 x i8]* @format, i64 0, i64 0), i64 %number)
  %seven = icmp eq i64 %number, 7
  br i1 %seven, label %found, label %other
found:
  ret i32 7
other:
  ret i32 0
}
