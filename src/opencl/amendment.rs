//! Lets a kernel use instructions that only NVIDIA's compute capability 9.0 has.
//!
//! They need the target `sm_90a`, which NVIDIA's OpenCL compiler cannot be asked for. But its binaries are PTX, as text,
//! and it loads any PTX. So such instructions pass through it as comments, and the binary is amended and built again.

/// Starts each of those comments, in the source and in the PTX.
const MARK: &str = "// sm_90a: ";

pub fn is_needed(source: &str) -> bool {
    source.contains(MARK)
}

/// `None` unless the binary is PTX for compute capability 9.0 that has kept the comments. A marked directive, such as
/// a limit on registers, moves to the head of the kernel that it is in.
pub fn amended(binary: &[u8]) -> Option<Vec<u8>> {
    let ptx = std::str::from_utf8(binary).ok().filter(|ptx| ptx.contains(MARK))?;
    let (head, rest) = ptx.split_once(".target sm_90")?;
    let mut amended = format!("{head}.target sm_90a");
    let mut start_of_body = amended.len();
    for line in rest.strip_prefix('a').unwrap_or(rest).split_inclusive('\n') {
        if line.trim_end() == "{" {
            start_of_body = amended.len();
        }
        match line.split_once(MARK) {
            Some((_, directive)) if directive.starts_with('.') => amended.insert_str(start_of_body, directive),
            Some((_, instruction)) => amended.push_str(instruction),
            None => amended.push_str(line),
        }
    }
    Some(amended.into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = ".target sm_90, texmode_independent\n.entry k()\n{\n\t// sm_90a: .maxnreg 128\n\t{ mov;\n\
                       // sm_90a: wgmma;\n }\n\t// other\n}\n";

    #[test]
    fn marked_comments_become_instructions_and_directives() {
        let expected = ".target sm_90a, texmode_independent\n.entry k()\n.maxnreg 128\n{\n\t{ mov;\n\
                        wgmma;\n }\n\t// other\n}\n";
        assert_eq!(amended(PTX.as_bytes()), Some(expected.into()));
    }

    #[test]
    fn any_other_binary_is_refused() {
        for binary in [PTX.replace("sm_90,", "sm_100,").as_bytes(), b".target sm_90\n", b"\x7fELF\xff"] {
            assert_eq!(amended(binary), None);
        }
    }
}
