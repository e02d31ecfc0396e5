//! dora's node for the comparison: `dora-bench-node dora ROLE FOLDER`.

mod method;

use dora_node_api::dora_core::config::DataId;
use dora_node_api::{DoraNode, Event, EventStream, MetadataParameters};
use method::{Control, Meter, Outlet, Result};

struct Output {
    node: DoraNode,
    id: DataId,
}

impl Outlet for Output {
    fn copy(&mut self, data: &[u8]) -> Result {
        let (id, metadata) = (self.id.clone(), MetadataParameters::default());
        Ok(self
            .node
            .send_output_bytes(id, metadata, data.len(), data)?)
    }

    fn borrow(&mut self, size: usize, fill: impl FnOnce(&mut [u8])) -> Result {
        let (id, metadata) = (self.id.clone(), MetadataParameters::default());
        Ok(self.node.send_output_raw(id, metadata, size, fill)?)
    }
}

/// Gives `handle` the bytes of each Arrow array, in place.
fn listen(mut events: EventStream, mut handle: impl FnMut(&[u8]) -> Result) -> Result {
    while let Some(event) = events.recv() {
        if let Event::Input { data, .. } = event {
            handle((&data).try_into()?)?;
        }
    }
    Ok(())
}

fn main() -> Result {
    let args: Vec<String> = std::env::args().collect();
    let [_, _, role, folder] = args.as_slice() else {
        return Err("usage: dora-bench-node dora ROLE FOLDER".into());
    };
    let (node, events) = DoraNode::init_from_env()?;
    let id = DataId::from("data".to_owned());
    let mut output = Output { node, id };
    match role.as_str() {
        "sender" => method::obey(Control::dial(folder, role)?, &mut output),
        "relay" => listen(events, |data| output.copy(data)),
        _ => {
            let mut meter = Meter::new(Control::dial(folder, role)?);
            listen(events, |data| meter.receive(data))
        }
    }
}
