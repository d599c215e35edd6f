#!/bin/sh
# Adds this folder's TTStroke to the applications menu. Run it again after moving the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
menu="${XDG_DATA_HOME:-$HOME/.local/share}/applications"
mkdir -p "$menu"
cat > "$menu/ttstroke.desktop" <<ENTRY
[Desktop Entry]
Type=Application
Name=TTStroke
Comment=Annotate table tennis strokes in video
Exec="$here/ttstroke-gui" %f
Icon=$here/ttstroke.png
Categories=AudioVideo;Video;
MimeType=video/mp4;video/quicktime;video/x-matroska;
StartupWMClass=TTStroke
ENTRY
echo "Added $menu/ttstroke.desktop"
