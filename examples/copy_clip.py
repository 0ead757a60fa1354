"""An editor as a command, which may be in any language and environment. This one changes nothing.

reasonav run demo/bench -o copies --command "python examples/copy_clip.py {video} {output} {instruction}"
"""

import argparse
import shutil

parser = argparse.ArgumentParser()
for name in ("video", "output", "instruction"):
    parser.add_argument(name)
arguments = parser.parse_args()
print("asked to:", arguments.instruction)
shutil.copyfile(arguments.video, arguments.output)
