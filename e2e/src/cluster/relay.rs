//! Makes the API server's loopback port in the node's network answer on the host's too.

use std::{
    io,
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    thread,
};

pub(super) struct Relay(TcpListener);

impl Relay {
    /// Call it on the host's network: a socket stays in the namespace that it was made in.
    pub fn listen(port: u16) -> io::Result<Self> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map(Self)
    }

    /// Call it on the node's network.
    pub fn start(self) {
        // A client that finds the server down is simply disconnected.
        thread::spawn(move || self.0.incoming().flatten().for_each(|outside| drop(connect(outside))));
    }
}

fn connect(outside: TcpStream) -> io::Result<()> {
    let inside = TcpStream::connect(outside.local_addr()?)?;
    for (mut from, mut to) in [(outside.try_clone()?, inside.try_clone()?), (inside, outside)] {
        to.set_nodelay(true)?;
        thread::spawn(move || {
            drop(io::copy(&mut from, &mut to));
            to.shutdown(Shutdown::Write)
        });
    }
    Ok(())
}
