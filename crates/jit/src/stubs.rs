//! The few functions between the host and compiled code.

use crate::abi::Context;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

/// All parameters and results are words.
fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    Signature { params: words(parameters), returns: words(results), call_conv: convention }
}

/// That of a compiled function: from its registers, its frame and the number of an entry, to whether it has exited and
/// its first result. [`crate::abi::execute`] has the same.
pub fn of_function() -> Signature {
    signature(CallConv::SystemV, 3, 2)
}

pub fn of_slow_path() -> Signature {
    signature(CallConv::PreserveAll, 2, 0)
}

/// Returns the function's parameters.
pub fn begin(builder: &mut FunctionBuilder, signature: Signature) -> Vec<Value> {
    builder.func.signature = signature;
    let block = builder.create_block();
    builder.append_block_params_for_function_params(block);
    builder.switch_to_block(block);
    builder.block_params(block).to_vec()
}

/// Takes a function's address, and then its parameters. The fuel is in the pinned register while the function runs.
pub fn entry(builder: &mut FunctionBuilder, context: *mut Context) {
    let (parameters, flags) = (begin(builder, signature(CallConv::SystemV, 4, 0)), MemFlagsData::trusted());
    let address = builder.ins().iconst(I64, (context as usize + std::mem::offset_of!(Context, fuel)) as i64);
    let (saved, fuel) = (builder.ins().get_pinned_reg(I64), builder.ins().load(I64, flags, address, 0));
    builder.ins().set_pinned_reg(fuel);
    let callee = builder.import_signature(of_function());
    builder.ins().call_indirect(callee, parameters[0], &parameters[1..]);
    let left = builder.ins().get_pinned_reg(I64);
    builder.ins().store(flags, left, address, 0);
    builder.ins().set_pinned_reg(saved);
    builder.ins().return_(&[]);
}

/// Calls a function of the host and keeps all registers, so that a rare call costs the code around it nothing.
pub fn slow_path(
    builder: &mut FunctionBuilder,
    context: *mut Context,
    function: extern "C" fn(*mut Context, u64, u64),
) {
    let parameters = begin(builder, of_slow_path());
    let [context, function] = [context as usize, function as usize].map(|it| builder.ins().iconst(I64, it as i64));
    let callee = builder.import_signature(signature(CallConv::SystemV, 3, 0));
    builder.ins().call_indirect(callee, function, &[context, parameters[0], parameters[1]]);
    builder.ins().return_(&[]);
}
