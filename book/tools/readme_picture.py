"""Draw the README's picture: python book/tools/readme_picture.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx

import rgg
from rgg import plot

plot.style()
truth = rgg.sample(rgg.Torus(), 4000, rgg.Exponential(1.5))
figure, few = plt.figure(figsize=(8, 2.6)), nx.Graph(truth.graph[:90, :90])
left, right = figure.add_subplot(121), figure.add_subplot(122, projection="3d")
nx.draw(few, nx.random_layout(few, seed=0), left, node_size=10, node_color="C0", width=0.3, edge_color="0.4")
plot.embedding(rgg.reconstruct(truth.graph, progress=False), truth.points[:, 0], right, s=3)
right.set_box_aspect(right.get_box_aspect(), zoom=1.7)
left.set_title("90 of the graph's 4,000 vertices")
right.set_title("all of them, placed from the edges alone")
figure.savefig(Path(__file__).parents[1] / "_static/recovered.png", dpi=100)
