; IR that C does not give: saturating casts, vectors of addresses and of single bits, relative tables, invoke.
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [6 x i8] c"%llx\0A\00"
@first = private constant [4 x i8] c"one\00"
@second = private constant [4 x i8] c"two\00"
@relative = private constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @first to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @second to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@floats = global [8 x double] [double 0.5, double -1.0, double 255.9, double -129.0, double 3.0e9, double -1.0e19,
  double 0x7FF0000000000000, double 0x7FF8000000000000]
@records = global [3 x { i8, i64 }] [{ i8, i64 } { i8 1, i64 10 }, { i8, i64 } { i8 2, i64 20 }, { i8, i64 } { i8 3, i64 30 }]
@flags = global <8 x i1> <i1 1, i1 0, i1 0, i1 1, i1 1, i1 0, i1 1, i1 0>
@splat = global <4 x i16> splat (i16 259)
@counter = global i32 0

declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

define void @show(i64 %value) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

define void @show_wide(i256 %value) noinline {
  %words = bitcast i256 %value to <4 x i64>
  %weighted = mul <4 x i64> %words, <i64 1, i64 3, i64 5, i64 7>
  %sum = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %weighted)
  call void @show(i64 %sum)
  ret void
}

define void @saturate(double %x) noinline {
  %a = call i64 @llvm.fptosi.sat.i64.f64(double %x)
  call void @show(i64 %a)
  %b = call i8 @llvm.fptoui.sat.i8.f64(double %x)
  %long = fpext double %x to x86_fp80
  %c = call i8 @llvm.fptosi.sat.i8.f80(x86_fp80 %long)
  %short = fptrunc double %x to float
  %d = call i32 @llvm.fptoui.sat.i32.f32(float %short)
  %pair = insertelement <8 x i8> zeroinitializer, i8 %b, i32 0
  %both = insertelement <8 x i8> %pair, i8 %c, i32 1
  %halves = bitcast <8 x i8> %both to <2 x i32>
  %all = insertelement <2 x i32> %halves, i32 %d, i32 1
  %bits = bitcast <2 x i32> %all to i64
  call void @show(i64 %bits)
  ret void
}

define void @shifts(i64 %value, i64 %step) noinline {
  %count = mul i64 %step, 3
  %a = call i64 @llvm.ushl.sat.i64(i64 %value, i64 %count)
  call void @show(i64 %a)
  %negative = sub i64 0, %value
  %b = call i64 @llvm.sshl.sat.i64(i64 %negative, i64 %count)
  call void @show(i64 %b)
  %odd = trunc i64 %value to i24
  %by = trunc i64 %count to i24
  %far = mul i24 %by, 4
  %c = call i24 @llvm.fshl.i24(i24 %odd, i24 11259375, i24 %far)
  %d = sext i24 %c to i64
  call void @show(i64 %d)
  ret void
}

define void @wide(i64 %step) noinline {
  %extended = zext i64 %step to i256
  %x = mul i256 %extended, 12345678901234567890123456789012345678901234567890123456789012345678901234567
  %swapped = call i256 @llvm.bswap.i256(i256 %x)
  call void @show_wide(i256 %swapped)
  %magnitude = call i256 @llvm.abs.i256(i256 %x, i1 false)
  call void @show_wide(i256 %magnitude)
  %sum = call { i256, i1 } @llvm.sadd.with.overflow.i256(i256 %x, i256 %x)
  %product = call { i256, i1 } @llvm.umul.with.overflow.i256(i256 %x, i256 %extended)
  %overflows = extractvalue { i256, i1 } %sum, 1
  %chosen = select i1 %overflows, { i256, i1 } %product, { i256, i1 } %sum
  %value = extractvalue { i256, i1 } %chosen, 0
  %flag = extractvalue { i256, i1 } %chosen, 1
  %mask = sext i1 %flag to i256
  %result = xor i256 %value, %mask
  call void @show_wide(i256 %result)
  ret void
}

define void @lanes(i64 %step) noinline {
  %index = urem i64 %step, 3
  %indices = insertelement <2 x i64> <i64 2, i64 0>, i64 %index, i32 1
  %addresses = getelementptr { i8, i64 }, ptr @records, <2 x i64> %indices, i32 1
  %lane = and i64 %step, 1
  %address = extractelement <2 x ptr> %addresses, i64 %lane
  %field = load i64, ptr %address
  call void @show(i64 %field)

  %old = load <8 x i1>, ptr @flags
  %flag = extractelement <8 x i1> %old, i64 %step
  %flipped = xor i1 %flag, true
  %new = insertelement <8 x i1> %old, i1 %flipped, i64 %step
  %reversed = call <8 x i1> @llvm.vector.reverse.v8i1(<8 x i1> %new)
  store <8 x i1> %reversed, ptr @flags
  %picked = select <8 x i1> %new, <8 x i8> splat (i8 17), <8 x i8> <i8 0, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7>
  %bits = bitcast <8 x i8> %picked to i64
  call void @show(i64 %bits)
  ret void
}

define i32 @personality(...) {
  ret i32 0
}

define i32 @main() personality ptr @personality {
entry:
  br label %loop

loop:
  %state = phi { i64, [2 x i64] } [ { i64 0, [2 x i64] [i64 1, i64 1000000000000000] }, %entry ], [ %next, %onward ]
  %step = extractvalue { i64, [2 x i64] } %state, 0
  %place = getelementptr double, ptr @floats, i64 %step
  %x = load double, ptr %place
  call void @saturate(double %x)
  %seed = extractvalue { i64, [2 x i64] } %state, 1, 1
  call void @shifts(i64 %seed, i64 %step)
  call void @wide(i64 %step)
  %up = atomicrmw uinc_wrap ptr @counter, i32 4 seq_cst
  %down = atomicrmw udec_wrap ptr @counter, i32 9 seq_cst
  %less = atomicrmw usub_cond ptr @counter, i32 3 seq_cst
  %count = zext i32 %less to i64
  call void @show(i64 %count)
  invoke void @lanes(i64 %step) to label %onward unwind label %cleanup

onward:
  %following = add i64 %step, 1
  %stepped = insertvalue { i64, [2 x i64] } %state, i64 %following, 0
  %mixed = xor i64 %seed, %following
  %next = insertvalue { i64, [2 x i64] } %stepped, i64 %mixed, 1, 1
  %more = icmp ult i64 %following, 8
  br i1 %more, label %loop, label %done

cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception

done:
  %text = call ptr @llvm.load.relative.i64(ptr @relative, i64 4)
  call i32 @puts(ptr %text)
  %four = load <4 x double>, ptr @floats, align 8
  %total = call double @llvm.vector.reduce.fadd.v4f64(double 0.1, <4 x double> %four)
  %pattern = bitcast double %total to i64
  call void @show(i64 %pattern)
  %lanes = load i64, ptr @splat
  call void @show(i64 %lanes)
  call void @show(i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @floats, i64 24) to i64), i64 ptrtoint (ptr @floats to i64)))
  ret i32 0
}
