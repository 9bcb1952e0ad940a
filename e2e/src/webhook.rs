//! A webhook that pods can reach, and that remembers what it is sent.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex, PoisonError},
    thread,
};

use anyhow::Result;

use crate::cluster::{Cluster, NODE_ADDRESS};

pub struct Webhook {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Webhook {
    pub fn start(cluster: &Cluster) -> Result<Self> {
        let listener = cluster.on_its_network(|| Ok(TcpListener::bind(format!("{NODE_ADDRESS}:0"))?))?;
        let webhook =
            Self { url: format!("http://{}/events", listener.local_addr()?), requests: Arc::default() };
        let requests = webhook.requests.clone();
        thread::spawn(move || {
            for request in listener.incoming().flatten().filter_map(|stream| answer(&stream).ok()) {
                requests.lock().unwrap_or_else(PoisonError::into_inner).push(request);
            }
        });
        Ok(webhook)
    }

    /// Whether one request, with its headers, held all of these.
    pub fn has_received(&self, words: &[&str]) -> bool {
        let requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        requests.iter().any(|request| words.iter().all(|word| request.contains(word)))
    }
}

fn answer(mut stream: &TcpStream) -> Result<String> {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut request)? > "\r\n".len() {}
    let length =
        request.lines().find_map(|line| line.strip_prefix("Content-Length: ")).unwrap_or("0").parse()?;
    reader.take(length).read_to_string(&mut request)?;
    stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")?;
    Ok(request)
}
