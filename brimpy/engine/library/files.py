"""The files log, joined with the logs that say where each file came from."""

from brimpy.errors import BrimpyError

LOCATED_FILES = """\
_path in ["files", "http", "ftp", "smb_files", "irc"]{narrowing}
| fork (
  => {files}
    | place_key:=has(source, id) and source=="IRC_DATA" ? f"{{id.resp_h}} {{id.resp_p}} {{seen_bytes}}" : fuid
  => _path!="files"
    | where_from:=coalesce(host+uri, uri, path+"\\\\"+name, name, arg, dcc_file_name),
      offer:=_path=="irc" ? f"{{dcc_host}} {{dcc_port}} {{dcc_file_size}}" : null
    | over fuid, orig_fuids, resp_fuids, offer with where_from => (yield {{place_key:this, where_from}})
    | where_from:=any(where_from) by place_key
)
| left join on place_key=place_key location:=where_from
| drop place_key
| filename:=coalesce(filename, regexp(/([^\\/\\\\?]+)\\/*(\\?.*)?$/, location)[1])"""
"""The files log, with each file's URL or path, whose end names a file that has no name of its own.

A file sent by IRC's DCC is matched with its offer by the sender's address and port, and by its size.
"""

# Before version 5.1, Zeek wrote `tx_hosts`, `rx_hosts` and `conn_uids` in place of `id` and `uid`.
_COLUMNS = """\
cut ts, filename, mime_type:=coalesce(mime_type), claimed_type:=quiet(claimed_type), seen_bytes,
  sender:=coalesce(tx_hosts[0], is_orig ? id.orig_h : id.resp_h),
  receiver:=coalesce(rx_hosts[0], is_orig ? id.resp_h : id.orig_h),
  source, sha256:=coalesce(sha256), location:=coalesce(location), sha1:=coalesce(sha1), md5:=coalesce(md5),
  total_bytes:=coalesce(total_bytes), missing_bytes, fuid, uid:=quiet(uid), conn_uids:=quiet(conn_uids),
  flow_id:=quiet(flow_id), _path"""


def named_files(*arguments: str) -> str:
    """named_files()

    An operator. It gives the `files` log in order of time, as the Files page lists it: each file with its `sender`, its
    `receiver` and the `location`, a URL or a path, that the `http`, `ftp`, `smb_files` or `irc` log has for it. A file
    without a name of its own is named after the end of that.
    """
    if arguments:
        raise BrimpyError("named_files() takes no arguments")
    located = LOCATED_FILES.format(narrowing="", files='_path=="files"')
    return f"{located}\n| {_COLUMNS}\n| sort ts"
