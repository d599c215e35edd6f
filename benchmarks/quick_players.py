"""Which players are found in the videos of some folders.

python benchmarks/quick_players.py FOLDER...
"""

import sys
from collections import defaultdict
from pathlib import Path

from ttstroke_core.ml.quick.players import find_players
from ttstroke_core.video.files import find_videos
from ttstroke_core.video.probe import probe

for folder in map(Path, sys.argv[1:]):
    found = defaultdict(list)
    for path in find_videos(folder):
        found[" and ".join(player.name for player in find_players(probe(path)))].append(path.name)
    for players, videos in found.items():
        print(f"{folder.name}: {players} in {len(videos)}", *(videos if len(videos) <= 5 else ()), flush=True)
