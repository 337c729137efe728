"""The finer rules of glTF's nodes, keys and buffers."""

import struct
from pathlib import Path

import numpy as np
import pytest
from gltf_rigs import gltf, load, save
from numpy.testing import assert_allclose
from puppets import turn

from handcue import InputError, fingers
from handcue.body.animation import ALL, Joint
from handcue.formats.bodies import gltf_tracks
from handcue.formats.bodies.gltf_file import GltfFile, GltfWriter
from handcue.formats.bodies.gltf_skeleton import add_to_humanoid, parts_of, skeleton_of
from handcue.formats.bodies.gltf_tracks import Track


def names_in(document):
    return [joint.name for joint in skeleton_of(document)[0]]


def frames_of(*clocks):
    return gltf_tracks._frames("a", [Track(np.array(own, float), None) for own in clocks])


def test_a_mesh_is_no_joint_unless_it_is_in_a_skin_has_children_or_nothing_is_skinned():
    nodes = [{"name": name, "mesh": 0} for name in "abcd"] + [{}, {"name": "f"}]
    nodes[0]["children"] = [1, 2, 4]
    assert names_in({"nodes": nodes}) == ["a", "b", "c", "node 4", "d", "f"]
    assert names_in({"nodes": nodes, "skins": [{"joints": [2]}]}) == ["a", "c", "node 4", "f"]
    assert len(names_in({"nodes": [{}] * 2000})) == 2000
    with pytest.raises(InputError, match="limit of 2000 joints"):
        names_in({"nodes": [{}] * 2001})


@pytest.mark.parametrize("extension", ["VRMC_vrm", "VRMC_vrm_animation"])
def test_a_humanoid_map_alone_names_the_joints_and_keeps_what_it_has(extension):
    humanoid = {"humanoid": {"humanBones": {"leftHand": {"node": 1}}}}
    document = {"nodes": [{"name": "LeftHand"}, {}], "extensions": {extension: humanoid}}
    add_to_humanoid(document, "leftHand", 0)
    assert names_in(document) == ["helper 0", "leftHand"]


@pytest.mark.parametrize(("scales", "size"), [((1, 2, 4), 2), ((-2, 2, 2), 2), ((0, 0, 0), 1)])
def test_a_nodes_scale_stretches_its_descendants_offsets_but_not_its_own(scales, size):
    nodes = [{"translation": [1, 0, 0], "children": [n + 1]} for n in range(2)]
    nodes = [nodes[0] | {"scale": scales}, nodes[1], {"translation": [1, 0, 0]}]
    offsets = [joint.offset[0] for joint in skeleton_of({"nodes": nodes})[0]]
    assert offsets == pytest.approx([1, size, size])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_matrix_is_taken_apart_into_a_true_rotation(sign):
    matrix, scales = np.eye(4), sign * np.array([1, 2, 3])
    matrix[:3, :3], matrix[:3, 3] = turn(10, 20, 30) * scales, (4, 5, 6)
    parts = parts_of({"matrix": matrix.T.ravel().tolist()})
    assert_allclose(np.vstack(parts), [(4, 5, 6), *turn(10, 20, 30), scales], atol=1e-9)


def test_a_node_that_gets_keys_trades_its_matrix_for_parts_and_scales_its_fingers(tmp_path):
    document, data = gltf(seconds=0.1)
    matrix = [0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 4, 5, 6, 1]
    document["nodes"][1]["matrix"] = matrix
    body = fingers.read(save(tmp_path / "a.glb", document, data))
    body = body.with_fingers(1, [[Joint(name, -1, np.ones(3)) for name in "ab"]])
    fingers.write(body.with_rotations({1: turn(9, 0, 0)[None]}, [1]), tmp_path / "b.glb")
    nodes = load(tmp_path / "b.glb")[0]["nodes"]
    assert "matrix" not in nodes[1]
    parts = np.hstack([nodes[1][key] for key in ("translation", "rotation", "scale")])
    assert_allclose(parts, [4, 5, 6, 0, 0, 0.5**0.5, 0.5**0.5, 2, 2, 2], atol=1e-9)
    assert_allclose([node["translation"] for node in nodes[-2:]], 0.5)
    turns = fingers.read(tmp_path / "b.glb").rotations(1, ALL)
    assert_allclose(turns, [turn(0, 0, 90), turn(9, 0, 0), turn(0, 0, 90)], atol=1e-5)


def test_new_keys_are_linear_and_take_the_place_of_the_old(tmp_path):
    body = fingers.read(save(tmp_path / "a.glb", *gltf(interpolation="STEP", seconds=0.1)))
    fingers.write(body.with_rotations({4: np.eye(3)[None]}, [0]), tmp_path / "b.glb")
    (animation,) = load(tmp_path / "b.glb")[0]["animations"]
    kinds = [own["interpolation"] for own in animation["samplers"]]
    assert (kinds, len(animation["channels"])) == (["STEP", "LINEAR", *["STEP"] * 4], 6)


@pytest.mark.parametrize(
    ("vrm", "more"),
    [(None, []), ("VRM", [".vrm"]), ("VRMC_vrm", [".vrm"]), ("VRMC_vrm_animation", [".vrma"])],
)
def test_vrm_endings_are_for_files_with_their_extension(tmp_path, vrm, more):
    body = fingers.read(save(tmp_path / "a.bin", *gltf(vrm=vrm, seconds=0.1)))
    assert body.endings == [".glb", ".gltf", *more]


def test_only_clips_that_turn_a_node_count_and_unnamed_ones_have_numbers(tmp_path):
    document, data = gltf(clips=3, seconds=0.1)
    document["skins"] = [{"joints": [1]}]
    first, second, _ = document["animations"]
    first["channels"] = [{"sampler": 0, "target": {"node": 1, "path": "weights"}}]
    first["channels"] += [{"sampler": 0, "target": {"path": "rotation"}}]
    del second["name"], second["samplers"][0]["interpolation"]
    body = fingers.read(save(tmp_path / "a.glb", document, data), mapping={"pelvis": "scene"})
    assert (body.clips, body.skinned, body.mapping) == (["1", "take 2"], True, {"pelvis": "scene"})
    assert body.chosen[0].tracks[3, "rotation"].interpolation == "LINEAR"
    assert [action(body).current for action in (fingers.add, fingers.fill)] == [0, 0]


def test_a_move_goes_straight_between_keys_and_a_step_is_not_missed_by_rounding():
    values = np.array([[(0, 0, 0)], [(4, 8, 0)], [(9, 9, 9.0)]])
    keys = np.float32([0, 0.1, 0.2]).astype(float)
    moved = Track(keys, values).at(np.array([-1, 0.025, 5]))
    assert_allclose(moved, [(0, 0, 0), (1, 2, 0), (9, 9, 9)], atol=1e-6)
    assert_allclose(Track(keys, values, "STEP").at(np.array([0.0999, 0.1])), values[:2, 0])


def test_a_spline_leaves_by_one_tangent_and_arrives_by_the_other():
    values = np.array([[9, 0, 4], [-8, 0, 9.0]])[..., None] * np.ones(3)
    assert_allclose(Track(np.array([0, 2.0]), values, "CUBICSPLINE").at(np.ones(1)), 3)


@pytest.mark.parametrize(
    ("clocks", "count"),
    [
        ([[3]], 1),
        ([[1, 2], [0.5, 1], [2, 2.5]], 61),
        ([[0, 1], np.arange(22) / 21], 22),
        ([np.arange(19) / 18], 31),
        ([np.arange(1001) / 1000], 241),
        ([np.arange(3001) / 29.97], 3001),
        ([np.arange(3001) / 29.99], 3002),
        ([np.cumsum([0, *[1 / 60] * 12, *[1 / 30] * 24])], 61),
        ([np.cumsum([0, *[1 / 60] * 4, *[1 / 30] * 28])], 31),
        ([[0, 1, 1, 7200]], 216001),
    ],
)
def test_a_clip_spans_all_its_tracks_at_the_usual_rate_of_the_densest(clocks, count):
    assert_allclose(
        frames_of(*clocks), np.linspace(min(map(min, clocks)), max(map(max, clocks)), count)
    )


@pytest.mark.parametrize(("clock", "cause"), [([0, 2, 1], "in order"), ([0, 7201], "2 hours")])
def test_bad_keys_name_their_fault(clock, cause):
    with pytest.raises(InputError, match=cause):
        frames_of([0, 1], clock)


def stored(data, **accessor):
    views = [{"buffer": 0, "byteOffset": 0}, {"buffer": 0, "byteOffset": 1}]
    accessor |= {"type": "SCALAR"}
    return GltfFile({"accessors": [accessor], "bufferViews": views}, [data], Path()).numbers(0)[
        :, 0
    ]


@pytest.mark.parametrize(
    ("code", "kind", "lowest"),
    [(5120, "i1", -1), (5121, "u1", 0), (5122, "<i2", -1), (5123, "<u2", 0)],
)
def test_whole_numbers_are_normalised_to_their_range(code, kind, lowest):
    data = np.array([np.iinfo(kind).min, np.iinfo(kind).max], kind).tobytes()
    values = stored(data, count=2, componentType=code, bufferView=0, normalized=True)
    assert values.tolist() == [lowest, 1]


def test_sparse_values_go_to_their_rows_and_keys_must_be_numbers():
    sparse = {"indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 1}}
    accessor = {"count": 3, "componentType": 5121, "sparse": sparse | {"count": 1}}
    assert stored(bytes([2, 7, 5]), **accessor).tolist() == [0, 0, 7]
    assert stored(bytes([2, 7, 5]), bufferView=0, **accessor).tolist() == [2, 7, 7]
    with pytest.raises(InputError, match="accessor 0 is damaged"):
        stored(np.float32("nan").tobytes(), count=1, componentType=5126, bufferView=0)


def test_new_numbers_are_aligned_and_times_have_their_bounds(tmp_path):
    document = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
    document["buffers"] = [{"uri": "a.bin"}, {"uri": "b.bin"}]
    writer = GltfWriter(GltfFile(document, [b"12345", b"6"], tmp_path), tmp_path / "a.glb")
    assert writer.append(np.array([1, 2.0])) == 0
    content = b"".join(writer.encode())
    assert struct.unpack_from("<4sII", content) == (b"glTF", 2, len(content))
    assert len(content) % 4 == 0
    assert writer.json["buffers"] == [{"byteLength": 16}, {"uri": "b.bin"}]
    assert writer.json["bufferViews"] == [{"buffer": 0, "byteOffset": 8, "byteLength": 8}]
    assert [writer.json["accessors"][0][key] for key in ("min", "max")] == [[1], [2]]
    assert document["accessors"] == []
    for damaged in (content[:-1], content.replace(b"BIN\0", b"JSON")):
        with pytest.raises(InputError, match="cut short, or damaged"):
            GltfFile.parse(damaged, tmp_path)


def test_a_picture_keeps_its_stated_type_and_unchanged_text_gains_no_buffer(tmp_path):
    (tmp_path / "skin").write_bytes(b"skin")
    (tmp_path / "away").mkdir()
    document, data = gltf(seconds=0.1)
    others = [{"bufferView": 0}, {"uri": "data:image/png;base64,AA=="}]
    document["images"] = [{"uri": "skin", "mimeType": "image/jpeg"}, *others]
    fingers.write(fingers.read(save(tmp_path / "a.gltf", document, data)), tmp_path / "away/b.GLTF")
    made = load(tmp_path / "away/b.GLTF")[0]
    assert made["images"][0]["uri"] == "data:image/jpeg;base64,c2tpbg=="
    assert made["images"][1:] == others
    assert [own["uri"][:5] for own in made["buffers"]] == ["data:"]
