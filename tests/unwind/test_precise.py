"""Samples as PEBS, IBS and NMIs deliver them, made from the real states of a stepped program."""
import re
import struct
from collections import namedtuple

import perfdata
import pytest
from harness import compiled, run

import perfsf

State = namedtuple("State", "ip sp bp window_start window")
EXACT_IP = 1 << 14
REGS_USER, STACK_USER = 1 << 12, 1 << 13
# bx, bp, sp, ip and r12 to r15.
REGS = 0xf001c2
TEXT, KERNEL_TEXT = 0x400000, 0xffffffff81000000
SKIDS = (1, 2, 5, 13, 30)


class HardwareRecording(perfdata.Recording):
    def __init__(self, program, precise=0):
        super().__init__()
        self.precise = precise
        fini, = re.findall(r"(\w+) T _fini$", run("nm", program).stdout, re.MULTILINE)
        self.mmap(1, 7, TEXT, int(fini, 16) - TEXT, program)

    def attr(self, config):
        flags = 1 << perfdata.SAMPLE_ID_ALL_BIT | self.precise << 15
        fields = self.pack("IIQQQQQ32xQI", 0, self.attr_size, 0, 1000,
                           perfdata.SAMPLE_TYPE | REGS_USER | STACK_USER, 0, flags, REGS, 8192)
        return fields.ljust(self.attr_size, b"\0")

    def add_sample(self, ip, regs, memory, chain=(), misc=perfdata.USER, pc=None, unsaved=0):
        """`regs` and `memory` are states. Without `regs`, the kernel gave no registers."""
        body = self.pack("QIIQQIIQ", ip, 7, 7, 2 + len(self.records), 1, 0, 0, 1000)
        body += self.pack(f"{len(chain) + 1}Q", len(chain), *chain)
        if regs:
            stack = memory.window[regs.sp - memory.window_start:]
            body += self.pack("10Q", 2, unsaved, regs.bp, regs.sp, pc or ip, *[unsaved] * 4,
                              len(stack)) + stack + self.pack("Q", len(stack))
        else:
            body += bytes(16)
        self.add(perfdata.SAMPLE, body, misc)

    def stacks(self):
        return [(sample.cut, [frame.function.name for frame in sample.stack])
                for sample in perfsf.samples(self.save())]


@pytest.fixture(scope="module", params=["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def stepped(request, tmp_path_factory):
    program = compiled("gcc", "-O2", request.param, "-static", "every-step.c", name="every-step")
    path = tmp_path_factory.mktemp("steps") / "states"
    run(program, path)
    return program, [State(ip, sp, bp, start, window) for ip, sp, bp, start, _, window
                     in struct.iter_unpack("5Q2048s", path.read_bytes())]


def true_stacks(program, states):
    recording = HardwareRecording(program)
    for state in states:
        recording.add_sample(state.ip, state, state)
    stacks = recording.stacks()
    assert len(stacks) > 300 and all(not cut and "main" in names for cut, names in stacks)
    return [names for _, names in stacks]


# A thread that leaves a function and enters it again before the interrupt may leave no trace.
@pytest.mark.parametrize("registers, has_chain, least_right, most_wrong", [
    ("interrupt", True, 0.80, 0.025), ("instruction", True, 0.92, 0.002),
    ("interrupt", False, 0.60, 0.025), ("instruction", False, 0.92, 0.002)])
def test_precise_samples(stepped, registers, has_chain, least_right, most_wrong):
    """IBS and older PEBS give the interrupt's registers. perf's recordings have no user chain."""
    program, states = stepped
    truth = true_stacks(program, states)
    recording, spans = HardwareRecording(program, precise=2), []
    for skid in SKIDS:
        for step, (event, interrupt) in enumerate(zip(states, states[skid:])):
            regs = interrupt if registers == "interrupt" else states[step + 1]
            chain = [perfdata.CONTEXT_USER, interrupt.ip] if has_chain else []
            recording.add_sample(event.ip, regs, interrupt, chain, perfdata.USER | EXACT_IP)
            spans.append(truth[step:step + skid + 1])
    found = list(zip(recording.stacks(), spans, strict=True))
    assert all((cut, names) == ("skid", span[0][:1]) for (cut, names), span in found if cut)
    assert all(names[0] == span[0][0] for (_, names), span in found)
    whole = [(names, span) for (cut, names), span in found if not cut]
    wrong = [span for names, span in whole if names != span[0]]
    assert len(whole) - len(wrong) >= least_right * len(found)
    assert len(wrong) <= most_wrong * len(found)
    if has_chain:
        assert not [span for span in wrong if span.count(span[0]) == len(span)]


def test_a_user_instruction_has_no_kernel_callers(stepped):
    program, states = stepped
    recording = HardwareRecording(program, precise=2)
    chain = [perfdata.CONTEXT_KERNEL, KERNEL_TEXT, KERNEL_TEXT + 8]
    recording.add_sample(states[9].ip, states[9]._replace(sp=KERNEL_TEXT), states[9], chain,
                         perfdata.USER | EXACT_IP)
    assert recording.stacks() == [("skid", true_stacks(program, states)[9][:1])]


def test_user_registers_in_an_nmi(stepped):
    program, states = stepped
    recording, state = HardwareRecording(program), states[9]
    for regs, depth in (state, 3), (state, 1), (None, 1), (None, 5):
        chain = [perfdata.CONTEXT_KERNEL, *[KERNEL_TEXT] * depth]
        recording.add_sample(KERNEL_TEXT, regs, state, chain, perfdata.KERNEL, state.ip, 2**64 - 1)
    in_call, stale, being_saved, exiting = recording.stacks()
    assert not in_call[0] and in_call[1][3:] == true_stacks(program, states)[9]
    assert stale == being_saved == ("no-user-state", in_call[1][:1])
    assert not exiting[0]
