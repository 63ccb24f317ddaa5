"""Steers the back end of tools/mock_gpu.cc, through files that it reads at every load and run."""


class MockGpu:
    """Its faults:

    - "wrong attention", "wrong row" and "not a number" spoil its results;
    - "crash" and "hang" happen in a run, and a hang ends with the fault;
    - "no memory" refuses a load;
    - "lost" fails every run, and "lost soon" each runner's third and later ones.
    """

    def __init__(self, hearth_binary, folder):
        self.folder = folder
        self.env = {"HEARTH_MODULES": hearth_binary.with_name("mock_gpu"), "MOCK_GPU": folder}
        self.set_driver("mock driver 1.0")
        (folder / "events").touch()

    def set_fault(self, fault):
        (self.folder / "fault").write_text(fault)

    def set_driver(self, version):
        (self.folder / "driver").write_text(version)

    def count(self, event):
        """A "trial" is a load of seeded weights, a "model" one of real weights, and "hanging" the start of a hang."""
        return (self.folder / "events").read_text().split().count(event)
