"""Check our neurons with NeuroM, our graphs with NetworkX and our surfaces with trimesh."""

import csv
from pathlib import Path

import networkx as nx
import neurom
import numpy as np
import trimesh
from common import Array, Bench, parse_arguments, run


def column(table: Path, title: str) -> Array:
    rows = csv.DictReader(table.read_text().splitlines())
    return np.array([float(row[title]) for row in rows if row[title] and row.get("branch") != "total"])


def compare_neuron(bench: Bench, source: Path, *options: str) -> None:
    swc, table, sholl = bench.work / "cell.swc", bench.work / "cell.csv", bench.work / "sholl.csv"
    run(*bench.command("convert" if source.suffix == ".swc" else "trace", source, swc), *options)
    run(*bench.command("measure", swc, table), "--sholl", sholl, "--sholl-step", 3.3)
    cell = neurom.load_morphology(swc)
    for title, feature, scale, shift in (
        ("length", "section_lengths", 1, 0),
        ("order", "section_branch_orders", 1, 1),
        ("strahler", "section_strahler_orders", 1, 0),
        ("path_distance", "section_path_distances", 1, 0),
        ("local_angle", "local_bifurcation_angles", 180 / np.pi, 0),
        ("remote_angle", "remote_bifurcation_angles", 180 / np.pi, 0),
    ):
        theirs = np.sort(neurom.get(feature, cell)) * scale + shift
        np.testing.assert_allclose(np.sort(column(table, title)), theirs, rtol=1e-4, atol=0.01, err_msg=title)
    crossings = neurom.get("sholl_crossings", cell, center=cell.soma.center, radii=column(sholl, "radius"))
    np.testing.assert_array_equal(column(sholl, "crossings"), crossings)
    print(f"{source.name}: {len(cell.sections)} sections equal NeuroM's; the soma's area is {cell.soma.area:.0f}")


def check_graph_and_surface(bench: Bench, source: Path) -> None:
    report = bench.report_of("trace", source, Path("graph.graphml"))
    graph = nx.read_graphml(bench.work / "graph.graphml", force_multigraph=True)
    pieces = nx.number_connected_components(graph)
    np.testing.assert_equal((pieces, len(graph.edges) - len(graph) + pieces), (report["pieces"], report["loops"]))
    np.testing.assert_allclose(graph.size("length"), report["length"], rtol=1e-5)
    run(*bench.command("trace", source, "surface.stl"))
    bodies = trimesh.load_mesh(bench.work / "surface.stl").split(only_watertight=False)
    np.testing.assert_equal([body.is_volume for body in bodies], [True] * pieces)
    volume = sum(body.volume for body in bodies)
    print(f"{source.name}: {pieces} pieces and {report['loops']} loops in NetworkX; closed bodies of {volume:.0f}")


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    cases = arguments.data / "cases" / "tubes"
    compare_neuron(arguments, cases / "soma3pt.swc")
    compare_neuron(arguments, cases / "soma_not_root.swc")
    compare_neuron(arguments, cases / "soma_r14.tif", "--seed", "80,80,20", "--topology", "tree")
    compare_neuron(arguments, cases / "fly_soma.tif", "--seed", "168,120,10", "--topology", "tree")
    check_graph_and_surface(arguments, cases / "y_vessel.tif")
    check_graph_and_surface(arguments, arguments.data / "tubes" / "lightsheet.tif")
