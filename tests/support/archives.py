import io
import tarfile


def tar_of(entries):
    """An entry's content is its bytes, or the text of a link's target."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, value in entries.items():
            entry = tarfile.TarInfo(name)
            if isinstance(value, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, value
            else:
                entry.size = len(value)
            archive.addfile(entry, io.BytesIO(value) if entry.size else None)
    return content.getvalue()
