"""Files as microscopes write them."""

import struct

import tifffile


def write_scanimage(path, stack, frames_per_slice=None):
    """`stack` is (Z, T, C, Y, X)."""
    _, frames, channels, height, width = stack.shape
    settings = (
        f"SI.hChannels.channelSave = [{';'.join(map(str, range(1, channels + 1)))}]\n"
        f"SI.hRoiManager.linesPerFrame = {height}\nSI.hRoiManager.pixelsPerLine = {width}\n"
        f"SI.hStackManager.framesPerSlice = {frames_per_slice or frames}\n"
    )
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        text = settings.encode().ljust(400, b"\n") + b"\0"
        tiff.filehandle.write(struct.pack("<4I", 0x07030301, 4, len(text), 0) + text + b"\0")
        for number, plane in enumerate(stack.reshape(-1, height, width)):
            stamp = f"frameNumbers = {number // channels + 1:04}"
            tiff.write(plane, description=stamp, software=settings, metadata=None)


def ome_xml(stack, inside="<TiffData/>", root="", pixels=""):
    """`stack` is (C, Z, Y, X)."""
    sizes = " ".join(f'Size{axis}="{n}"' for axis, n in zip("CZYX", stack.shape, strict=True))
    channels = (f'<Channel ID="Channel:0:{c}" Name="dye {c}"/>' for c in range(len(stack)))
    kind = {"float32": "float"}.get(stack.dtype.name, stack.dtype.name)
    return (
        f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" {root}>'
        f'<Image ID="Image:0" Name="patient 7"><Pixels ID="Pixels:0" DimensionOrder="XYZCT" {sizes}'
        f' SizeT="1" Type="{kind}" PhysicalSizeX="0.5" PhysicalSizeY="0.25" {pixels}>'
        f"{''.join(channels)}{inside}</Pixels></Image></OME>"
    )


def write_ome_set(folder, stack, states_uuid=True, **options):
    """A file for each channel of (C, Z, Y, X), named c0.ome.tif and so on."""
    uuids = [f"urn:uuid:{c:08}-0000-4000-8000-000000000000" for c in range(len(stack))]
    runs = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="{stack.shape[1]}">'
        f'<UUID FileName="c{c}.ome.tif">{uuid}</UUID></TiffData>'
        for c, uuid in enumerate(uuids)
    )
    options = {"photometric": "minisblack", "metadata": None, "ome": False} | options
    for c, uuid in enumerate(uuids):
        xml = ome_xml(stack, runs, f'UUID="{uuid}"' * states_uuid)
        tifffile.imwrite(f"{folder}/c{c}.ome.tif", stack[c], description=xml, **options)
