import os
import select

from devs.core.platform.spawn import start_detached


def test_background_work_holds_no_pipe_of_its_caller_but_the_one_handed_over():
    extra_out, extra_in = os.pipe()
    report_out, report_in = os.pipe()
    os.set_inheritable(extra_in, True)
    program = f"import os; os.write(3, repr((os.getcwd(), os.path.exists('/dev/fd/{extra_in}'))).encode())"
    start_detached("-c", program, hand_over=report_in)
    assert select.select([report_out], [], [], 60)[0]
    assert os.read(report_out, 100) == b"('/', False)"
    for descriptor in (extra_out, extra_in, report_out, report_in):
        os.close(descriptor)
